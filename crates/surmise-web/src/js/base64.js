// https://html.spec.whatwg.org/#atob
"use strict";
() => {
  const CHUNK = 8192;
  const invalid = (message) => new DOMException(message, "InvalidCharacterError");

  const btoa = (data) => {
    const text = `${data}`;
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      if (unit > 0xff) throw invalid("Invalid character: btoa takes only Latin-1 text");
      bytes[index] = unit;
    }
    return bytes.toBase64();
  };

  const atob = (data) => {
    const encoded = `${data}`;
    let bytes;
    try {
      bytes = Uint8Array.fromBase64(encoded);
    } catch {
      throw invalid("The string to be decoded is not correctly encoded");
    }
    let text = "";
    for (let start = 0; start < bytes.length; start += CHUNK) {
      text += String.fromCharCode.apply(null, bytes.subarray(start, start + CHUNK));
    }
    return text;
  };

  return { atob, btoa };
};
