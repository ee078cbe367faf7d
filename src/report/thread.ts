/** The entry point of the thread in which a running gateway makes a report. */
import { parentPort, workerData } from 'node:worker_threads';
import { Problem } from '../model/problem.js';
import { makeReport } from './make.js';
import { render } from './render/render.js';
import type { ThreadRequest } from './request.js';

const request = workerData as ThreadRequest;
try {
  const made = makeReport(request);
  parentPort!.postMessage({
    texts: await Promise.all(request.formats.map((format) => render(made, format))),
  });
} catch (error) {
  if (!(error instanceof Problem)) throw error;
  parentPort!.postMessage({ reason: error.reason, at: error.at });
}
