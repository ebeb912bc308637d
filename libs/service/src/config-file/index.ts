// Reading a file that an operator writes in YAML or JSON. It is apart from `#service`, so that only its users load the parser.

export { ConfigFile } from './config-file.js';
export { Variables } from './variables.js';
export { syntaxFault, withLineFeeds, type Path } from './yaml.js';
