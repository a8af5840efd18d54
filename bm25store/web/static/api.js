import { byId } from "./dom.js";

async function ask(name, parameters) {
  const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`).catch(() => {
    throw new Error("The server does not answer. Is `bm25store serve` still running?");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

// Returns a function that asks the endpoint and shows its answer. One request runs at a time and
// only the newest waits, so a dragged slider builds no queue and answers cannot arrive out of order.
export function channel(name, show) {
  let waiting = null;
  let running = null;

  async function drain() {
    while (waiting) {
      const parameters = waiting;
      waiting = null;
      try {
        show(await ask(name, parameters), parameters);
      } catch (error) {
        byId("error").textContent = error.message;
        byId("error").hidden = false;
      }
    }
    running = null;
  }

  return (parameters) => {
    waiting = parameters;
    return (running ??= drain());
  };
}
