// The functions of `src/natives/`, where each is described. They trust their callers to have converted the arguments.

export const global: any;
export const version: string;
export function original(path: string): any;
export function append<T>(list: T[], item: T): void;
export function copyProperty(target: any, model: any, name: string): void;
export function registerBrand(sample: any): void;
export function reportError(error: any): void;
export function cloneValue(value: any, moved: any[]): any;

// promises.rs
export function newPromise<T = any>(): Promise<T>;
export function toPromise(value: any): Promise<any>;
export function resolve<T>(promise: Promise<T>, value?: T | Promise<T>): void;
export function fulfill<T>(promise: Promise<T>, value?: T): void;
export function reject(promise: Promise<any>, reason: any): void;
export function upon<T>(promise: Promise<T>, fulfilled: (value: T) => void, rejected: (reason: any) => void): void;
export function isPending(promise: Promise<any>): boolean;
export function markHandled(promise: Promise<any>): void;

// timers.rs
export function queueMicrotask(callback: () => void): void;
export function queueTask(callback: () => void, delay?: number): number;
export function awaitTask(id: number, isAwaited: boolean): void;
export function now(): number;
export function timeOrigin(): number;

// bytes.rs
export function binaryKind(value: any): string | undefined;
export function byteLength(source: BufferSource): number;
export function byteOffset(source: BufferSource): number;
export function elementSize(view: ArrayBufferView): number;
export function bufferOf(source: BufferSource): ArrayBuffer;
export function isDetached(source: BufferSource): boolean;
export function isShared(source: BufferSource): boolean;
export function copyOf(source: BufferSource, start?: number, end?: number): Uint8Array;
export function copyInto(target: BufferSource, at: number, source: BufferSource, start: number, count: number): void;
export function viewLike(model: ArrayBufferView, buffer: ArrayBuffer, offset: number, length: number): ArrayBufferView;
export function aliasBuffer(buffer: ArrayBuffer): ArrayBuffer;
export function detachBuffer(buffer: ArrayBuffer): void;
export function toLatin1(source: BufferSource): string;
export function fromLatin1(text: string): Uint8Array;

// text.rs
export interface Decoder {
  readonly isDecoder: true;
}
export function toUsvString(value: any): string;
export function isLatin1(text: string): boolean;
export function encodeUtf8(text: string): Uint8Array;
export function encodeUtf8Into(text: string, target: Uint8Array): { read: number; written: number };
export function encodingName(label: string): string | undefined;
export function newDecoder(encoding: string, isFatal: boolean, keepsMark: boolean): Decoder;
export function decode(decoder: Decoder, source: BufferSource, hasMore: boolean): string;

// url.rs
export interface UrlRecord {
  readonly isUrlRecord: true;
}
export function parseUrl(input: string, base?: string): UrlRecord | undefined;
export function urlPart(record: UrlRecord, part: number): string;
export function urlOrigin(record: UrlRecord): string;
export function changeUrl(record: UrlRecord, part: number, value: string): UrlRecord | undefined;
export function parseQuery(text: string): string[];
export function parseFormBytes(latin1: string): string[];
export function serializeForm(pairs: string[]): string;

// fetch.rs
export function lowerCaseToken(text: string): string | undefined;
export function headerValue(text: string): string | undefined;
export function parseMime(text: string, name: string): [string, string, string | undefined] | undefined;
export function readDataUrl(href: string): [string, Uint8Array] | undefined;
export function hostTransport(): Callback | undefined;

// compression.rs. Like those of crypto.rs, they are undefined in a build without their feature.
export interface Codec {
  readonly isCodec: true;
}
export function newCodec(format: string, compresses: boolean): Codec;
export function runCodec(codec: Codec, input: BufferSource | undefined): (Uint8Array | string)[];

// crypto.rs
export interface KeyHandle {
  readonly isKeyHandle: true;
}
export function fillRandom<T extends BufferSource>(target: T): T;
export function digest(hash: string, data: BufferSource): Uint8Array;
export function hmac(hash: string, key: BufferSource, data: BufferSource): Uint8Array;
export function areEqual(left: BufferSource, right: BufferSource): boolean;
export function hkdf(
  hash: string,
  key: BufferSource,
  salt: BufferSource,
  info: BufferSource,
  bytes: number,
): Uint8Array;
export function pbkdf2(hash: string, key: BufferSource, salt: BufferSource, rounds: number, bytes: number): Uint8Array;
export function aes(
  mode: string,
  decrypts: boolean,
  key: BufferSource,
  iv: BufferSource | undefined,
  bits: number,
  additionalData: BufferSource | undefined,
  data: BufferSource,
): Uint8Array;
export function generateKey(kind: string, bits: number, exponent: BufferSource): KeyHandle;
export function readKey(kind: string, format: string, bytes: BufferSource): KeyHandle;
export function assembleKey(kind: string, ...numbers: Uint8Array[]): KeyHandle;
export function publicHalf(key: KeyHandle): KeyHandle;
export function writeKey(key: KeyHandle, format: string): Uint8Array;
export function keyNumbers(key: KeyHandle): Uint8Array[];
export function sign(key: KeyHandle, hash: string, data: BufferSource): Uint8Array;
export function verify(
  key: KeyHandle,
  hash: string,
  saltLength: number | undefined,
  signature: BufferSource,
  data: BufferSource,
): boolean;
export function encryptOaep(
  key: KeyHandle,
  hash: string,
  label: BufferSource | undefined,
  data: BufferSource,
): Uint8Array;
export function agree(key: KeyHandle, rawPublicKey: BufferSource): Uint8Array;
