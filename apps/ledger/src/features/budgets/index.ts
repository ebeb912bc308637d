export { BudgetsModule } from './budgets.module.js';
export { ReservationCounts } from './reservation-counts.js';
