import { Module } from '@nestjs/common';
import { McpController } from './mcp.controller.js';

/** Serves `/mcp`. It is for a config with an `mcp` section. */
@Module({ controllers: [McpController] })
export class McpModule {}
