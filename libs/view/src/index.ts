export { DelegationTree } from './delegation-tree.js';
export { Dossier, type TreeNode } from './dossier.js';
export { Badge, counted, Facts, inWords, Note, number, Section, Table, Time, utc } from './parts.js';
export { Report } from './report.js';
export { STYLE } from './style.js';
export { eventOf, Timeline, type TimelineEvent } from './timeline.js';
