import { readdirSync, readFileSync } from 'node:fs';

const textOf = (file) => readFileSync(file, 'utf8').trim();

/** This project's licence and those of the packages among an esbuild bundle's inputs, as JavaScript comments. */
export function licenceComments(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const licences = [
    `${textOf('NOTICE').split('\n\n')[0]}\n\n${textOf('LICENSE')}`,
    ...[...packages].sort().map(licenceOf),
  ];
  return licences
    .join('\n\n---\n\n')
    .replace(/^/gm, '// ')
    .replace(/[ \r]+$/gm, '');
}

function licenceOf(folder) {
  const { name, version } = JSON.parse(textOf(`${folder}/package.json`));
  const file = readdirSync(folder)
    .sort()
    .find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file to put into the verifier`);
  return `${name} ${version}\n\n${textOf(`${folder}/${file}`)}`;
}
