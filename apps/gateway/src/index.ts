export { serveStdio } from './mcp/stdio.js';
export { startGateway, type RunningGateway } from './server.js';
export type { GatewayOptions } from './settings.js';
export { withCore, withReceiver } from './with-core.js';
export { headSection, routesSection } from './init/config-text.js';
export { mcpSection } from './mcp/init/section.js';
