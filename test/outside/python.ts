import { launch } from '../support/processes.js';

export const python = (args, options) =>
  launch(process.env.TEST_PYTHON ?? 'python3', ['-B', ...args], options).done;

/** Runs the Python verifier on a verifier key and the paths of a bundle, a status and, perhaps, known rotations. */
export const verifyInPython = (...args) => python(['test/outside/verify.py', ...args]);
