console.log("loaded for nothing");
export interface Loud {}
