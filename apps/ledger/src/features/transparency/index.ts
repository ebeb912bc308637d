export { addCheckpoint, type WitnessAddress } from './add-checkpoint.js';
export { TransparencyModule } from './transparency.module.js';
export { Witnesses, WitnessModule } from './witnesses.js';
