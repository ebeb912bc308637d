// HCP 1.0's four data shapes. A leaf's `value` is a request's default, or an offer's content.

/** What a client shows beside a shape. */
export type Captions = { label?: string; description?: string };

export type DiscreteShape = Captions & {
  type: 'DISCRETE';
  options: string[];
  multiSelect?: boolean;
  value?: unknown;
};
export type ContinuousShape = Captions & {
  type: 'CONTINUOUS';
  min: number;
  max: number;
  step?: number | null;
  unit?: string;
  value?: unknown;
};
export type SymbolicShape = Captions & { type: 'SYMBOLIC'; mimeType?: string; value?: unknown };
export type CompositeShape = Captions & { type: 'COMPOSITE'; fields: { key: string; shape: Shape }[] };
export type Shape = DiscreteShape | ContinuousShape | SymbolicShape | CompositeShape;

export const SHAPE_TYPES = ['DISCRETE', 'CONTINUOUS', 'SYMBOLIC', 'COMPOSITE'] as const;
