import { Module } from '@nestjs/common';
import { AgentsModule } from '../agents/index.js';
import { McpController } from './mcp.controller.js';
import { OriginGuard } from './origin-guard.js';

@Module({ imports: [AgentsModule], controllers: [McpController], providers: [OriginGuard] })
export class McpModule {}
