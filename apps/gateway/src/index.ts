export { serveStdio } from './mcp/stdio.js';
export { startGateway, type RunningGateway } from './server.js';
export type { GatewayOptions } from './settings.js';
export type { Unsettled } from './unsettled.js';
export { withCore, withUnsettled } from './with-core.js';
export { headSection, routesSection } from './init/config-text.js';
export { mcpSection } from './mcp/init/section.js';
