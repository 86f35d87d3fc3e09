// First in, first out, with a size for each item.

/** @template T @typedef {{ item: T, size: number, next: Link<T> | undefined }} Link */

/** @template T */
class Queue {
  /** @type {Link<T> | undefined} */
  #first;
  /** @type {Link<T> | undefined} */
  #last;
  length = 0;
  totalSize = 0;

  /** @param {T} item */
  push(item, size = 0) {
    const link = { item, size, next: undefined };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
    this.length++;
    this.totalSize += size;
  }

  /** The queue must not be empty. */
  peek() {
    return /** @type {Link<T>} */ (this.#first).item;
  }

  /** The queue must not be empty. */
  shift() {
    const { item, size, next } = /** @type {Link<T>} */ (this.#first);
    this.#first = next;
    if (!next) this.#last = undefined;
    this.length--;
    // Rounding can take a sum of fractions below zero.
    this.totalSize = this.totalSize > size ? this.totalSize - size : 0;
    return item;
  }

  /** The queue must not be empty. @param {T} item @param {number} size */
  replaceFirst(item, size) {
    const first = /** @type {Link<T>} */ (this.#first);
    this.totalSize += size - first.size;
    first.item = item;
    first.size = size;
  }

  /** Empties the queue, and then visits what it held. @param {(item: T) => void} [visit] */
  clear(visit) {
    let link = this.#first;
    this.#first = this.#last = undefined;
    this.length = this.totalSize = 0;
    for (; visit && link; link = link.next) visit(link.item);
  }
}

module.exports = { Queue };
