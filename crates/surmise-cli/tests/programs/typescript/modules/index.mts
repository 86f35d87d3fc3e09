import { Shape, area } from "./shapes.mjs";
export { Shape };
export { Circle, Extra } from "./shapes.mjs";
export default area;
export enum Unit { Metre }
export enum Unit { Inch = 1 }
export function scale(n: number): number;
export function scale(n: number) { return n * scale.factor; }
export namespace scale { export const factor = 10; }
