import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { reasonOf } from './upstream/connection.js';

/** A JSON-RPC error. Unlike the SDK's `McpError`, it puts no prefix on its message, which the client's SDK would double. */
export class ProtocolError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }

  /** Passes on what went wrong with a request to the upstream. */
  static readonly relay = (error: unknown): never => {
    const { code, data } =
      error instanceof McpError ? error : { code: ErrorCode.InternalError, data: undefined };
    throw new ProtocolError(code, reasonOf(error), data);
  };
}
