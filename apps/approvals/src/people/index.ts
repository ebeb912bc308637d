export { People } from './people.js';
export { PeopleModule } from './people.module.js';
export { hashOf } from './tables.js';
