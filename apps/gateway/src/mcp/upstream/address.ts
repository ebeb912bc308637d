/** A program to start, which speaks MCP on its standard input and output. */
export interface Command {
  command: readonly string[];
  /** All that it gets besides HOME, LOGNAME, PATH, SHELL, TERM and USER. */
  env?: Record<string, string>;
  cwd?: string;
}

/** A server that speaks MCP's streamable HTTP. */
export interface Endpoint {
  url: string;
  headers?: Record<string, string>;
}

export type UpstreamAddress = Command | Endpoint;
