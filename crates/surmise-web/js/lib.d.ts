// This stands in for the standard library's types, and declares nothing that a script can replace. So `tsc` refuses
// `Map`, `list.push` and `text.slice`, and the code must take them from `intrinsics.js`.

interface Array<T> {
  length: number;
  [index: number]: T;
}
interface ReadonlyArray<T> {
  readonly length: number;
  readonly [index: number]: T;
}
interface String {
  readonly length: number;
}
interface IArguments {
  readonly length: number;
}
interface Promise<T> {
  readonly promiseOf: T;
}
interface ArrayBuffer {
  readonly isArrayBuffer: true;
}
interface ArrayBufferView {
  readonly isView: true;
}
interface Uint8Array extends ArrayBufferView {
  [index: number]: number;
}
interface RegExp {}
interface Boolean {}
interface Number {}
interface Object {}
interface Function {}
interface CallableFunction {}
interface NewableFunction {}
type Record<K extends keyof any, T> = { [key in K]: T };

declare const NaN: number;
declare const Infinity: number;

type BufferSource = ArrayBuffer | ArrayBufferView;
type Callback = (...values: any[]) => any;
type Dictionary<T> = { [key: string]: T };

/** A `Map` whose methods no script can reach. */
interface Table<K, V> {
  readonly size: number;
  get(key: K): V | undefined;
  has(key: K): boolean;
  set(key: K, value: V): void;
  delete(key: K): boolean;
  clear(): void;
  forEach(visit: (value: V, key: K) => void): void;
}

/** Where a readable stream's chunks come from. Each may give a promise, and `start` and `pull` get the controller. */
interface Source<C> {
  start(controller: C): any;
  pull(controller: C): any;
  cancel(reason: any): any;
}

/** Where a writable stream's chunks go. Each may give a promise. */
interface Sink {
  start(controller: any): any;
  write(chunk: any, controller: any): any;
  close(): any;
  abort(reason: any): any;
}

/** A read that waits for its outcome. Closing gives a reader with its own buffer that buffer back. */
interface ReadRequest {
  chunk(value: any): void;
  close(view?: any): void;
  error(reason: any): void;
}

/** How much a stream queues. */
interface Strategy {
  highWaterMark: number;
  size: ((chunk: any) => any) | undefined;
}
