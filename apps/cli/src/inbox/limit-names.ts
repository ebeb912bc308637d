/** The limits that a person can change, by the names that they type. The command's help lists them too. */
export const LIMIT_NAMES = {
  'total-amount': 'most for all actions together, such as 25000 or USD 25000.00',
  'total-quantity': 'most items in all actions together',
  uses: 'most actions altogether',
  amount: 'most for each action',
  quantity: 'most items in each action',
  until: 'when it ends, such as 2h, 3d or 2026-09-12T18:00:00Z',
  deadline: 'no action after this time, written like until',
  audience: 'with whom, with commas between them',
  depth: 'how many levels of sub-agents, or 0 for none',
} as const;

export type LimitName = keyof typeof LIMIT_NAMES;
