import { owners } from './authority.js';
import type { DecisionLink } from './chain.js';

/** Whether a Decision that lists another under `supersedes` does supersede it. Its principal must own the earlier one, and it cannot supersede itself. */
export const maySupersede = (later: DecisionLink, earlier: DecisionLink): boolean =>
  later.id !== earlier.id && owners(earlier).includes(later.principal);
