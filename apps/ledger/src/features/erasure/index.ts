export { ErasureMetrics } from './erasure-metrics.js';
export { ErasureModule } from './erasure.module.js';
