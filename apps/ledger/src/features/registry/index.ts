export { Administer } from './administer.command.js';
export { RegistryModule } from './registry.module.js';
