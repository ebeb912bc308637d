import { createRequire } from 'node:module';
import type { ServerOptions } from '@modelcontextprotocol/sdk/server/index.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';

export const { version: VERSION } = createRequire(import.meta.url)('#package') as { version: string };

/** The SDK would otherwise build one for each server, and so for each HTTP request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** A server that is cheap enough to make for one request. */
export const newServer = (info: { name: string; title: string }, options: ServerOptions): McpServer =>
  new McpServer({ ...info, version: VERSION }, { ...options, jsonSchemaValidator });
