import { answerPost, type Post } from '#mcp';
import { createServer, type Explain } from './server.js';
import type { Caller } from './tool-call.js';

/** Answers one message with plain JSON. */
export const answer = (post: Post, caller: Caller, explain: Explain): Promise<Response> =>
  answerPost(createServer(caller, explain), post, (response) => response);
