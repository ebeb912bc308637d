import type { ActionOutcome } from '#hacp';
import type { KindDefinition } from './definition.js';
import { extensionKind } from './extension.js';

export const outcomeKind: KindDefinition<ActionOutcome> = extensionKind('outcome');
