// Loaded into a command with --import. At exit it prints the most memory that the process had resident, threads included.
import { isMainThread } from 'node:worker_threads';

if (isMainThread) process.on('exit', () => console.error(`peak KiB: ${process.resourceUsage().maxRSS}`));
