import { launch } from '../support/processes.js';

/** Runs a Python program that has the hcp package, and gives the JSON that it prints. */
export async function python(args, options) {
  const { code, stdout, stderr } = await launch(
    process.env.TEST_PYTHON ?? 'python3',
    ['-B', ...args],
    options,
  ).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}
