/** One thing that happens in the demo. */
export interface Step {
  title: string;
  lines: string[];
}

export const step = (title: string, ...lines: string[]): Step => ({ title, lines });
