import { Hono } from "hono";
import { streamText } from "hono/streaming";

export default new Hono()
  .get("/users/:id", (c) => c.json({ id: c.req.param("id") }))
  .post("/echo", (c) => new Response(c.req.raw.body))
  .get("/count", (c) =>
    streamText(c, async (stream) => {
      for (let count = 1; count <= 3; count++) {
        await stream.writeln(`${count}`);
        await stream.sleep(100);
      }
    }),
  );
