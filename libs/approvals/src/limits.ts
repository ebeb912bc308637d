const KIB = 1024;

/** What the approvals service takes. Past one of these, a request is refused by name. */
export const APPROVAL_LIMITS = {
  /** A whole HCP message, with any renderer that it ships. */
  messageBytes: 256 * KIB,
  /** Composites within composites. */
  shapeDepth: 8,
  /** Shapes in one message, the composites among them. */
  shapes: 200,
  /** Options in one message. */
  options: 1000,
  /** A label, a description, an option, a key or a unit. */
  labelCharacters: 1000,
  rationaleCharacters: 2000,
  communicationCharacters: 8000,
  /** A correction, or free text. */
  textCharacters: 8000,
  answerBytes: 256 * KIB,
  /** The terms of a proposal, which a person must be able to read to the end. */
  termsBytes: 16 * KIB,
  /** Parameters, constraints and audiences in one proposal, together. */
  termsValues: 64,
  fieldSources: 128,
  /** An envelope under review, all of which is shown, and its Receipt. */
  reviewedBytes: 64 * KIB,
  /** How long an approval lets its action run, unless the person chooses otherwise. */
  defaultApprovalSeconds: 15 * 60,
  waitSeconds: 25,
  /** How long a request stays open, unless the agent asks for less or more, and the most that it may ask for. */
  defaultExpirySeconds: 24 * 3600,
  expirySeconds: 30 * 24 * 3600,
  /** For each agent and person. The operator can set others. */
  openPerPerson: 20,
  sentPerMinute: 30,
} as const;
