export interface Shape { size: number }
export type Extra = { extra: true };
export default Shape;
export abstract class Round implements Shape { constructor(public size: number) {} }
export class Circle extends Round {}
export const area = (shape: Shape): number => shape.size ** 2;
