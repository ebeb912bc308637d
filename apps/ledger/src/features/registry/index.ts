export { Administer } from './administer.command.js';
export { copyOffboarded } from './offboarded.js';
export { RegistryModule } from './registry.module.js';
export { OperatorEntryLogged } from './operator-entry-logged.event.js';
