/** The entry point of the thread that `QueryRunner` starts for each query. */
import { parentPort, workerData } from 'node:worker_threads';
import { Problem } from '../model/problem.js';
import { answer } from './answer.js';
import type { QueryRequest, ThreadReply } from './request.js';

const reply: ThreadReply = await answer(workerData as QueryRequest).catch((error: unknown) => {
  if (error instanceof Problem) return { reason: error.reason, at: error.at };
  throw error;
});
parentPort!.postMessage(reply);
