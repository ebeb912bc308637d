export { ConsoleModule } from './console.controller.js';
