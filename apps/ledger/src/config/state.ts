/** Injects the state: the database of what the log cannot give back, such as tokens and Co-Op keys. */
export const STATE = Symbol('State');
