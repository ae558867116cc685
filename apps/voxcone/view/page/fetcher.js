// Fetches what the page lacks, a request at a time, and drops what it no longer wants.
import {ask} from "./common.js";

// A request that is younger is left to finish, so that pictures keep coming while a slider moves.
const PATIENCE_MS = 250;

// `wants()` lists what is missing, the most urgent first. Each has a `name`, a `request`, a `key`, and
// `take(result, ms)`. A failure is taken as {error}. One with `outlasts` is dropped only when that says no.
export function fetcher(wants, onChange) {
  let flight = null;

  function review() {
    if (!flight || flight.want.outlasts?.() || wants().some(want => want.key === flight.want.key)) return;
    const left = flight.start + PATIENCE_MS - performance.now();
    if (left > 0) setTimeout(review, left);
    else flight.control.abort();
  }

  async function work() {
    for (let want; (want = wants()[0]);) {
      flight = {want, start: performance.now(), control: new AbortController()};
      const {signal} = flight.control;
      const answer = ask(want.name, want.request, signal).catch(error => ({error: error.message}));
      onChange(true); // which draws while the program works
      const result = await answer;
      if (!signal.aborted) want.take(result, performance.now() - flight.start);
    }
    flight = null;
    onChange(false);
  }

  return () => {
    if (!flight) return work();
    review();
    onChange(true);
  };
}
