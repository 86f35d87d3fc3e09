// Imports that name only types load nothing, with or without `type`.
import { Loud } from "./modules/loud.mjs";
import area, { Shape, Unit, Circle, type Extra, scale } from "./modules/index.mjs";
import * as all from "./modules/index.mjs";

const circle: Shape & Partial<Loud & Extra> = new Circle(2);
console.log(area(circle), Unit.Inch, scale(2), scale.factor, Object.keys(all));
