// What the project's MCP servers share: both transports, with strict JSON and no session. It loads the MCP SDK, which is slow.

export { answerPost, type Post } from './http.js';
export { newServer, VERSION } from './server.js';
export { connectStdio, type Stdio } from './stdio.js';
