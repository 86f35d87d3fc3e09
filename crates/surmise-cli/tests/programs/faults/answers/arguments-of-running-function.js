// They are not supported, and the error says so.
function running() { return running.arguments; }
try { running(); } catch (error) { console.log(String(error)); }
