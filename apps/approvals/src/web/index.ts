export { WebModule } from './web.controller.js';
