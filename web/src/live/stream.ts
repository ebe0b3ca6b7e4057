import { api } from "../api/client";
import { refreshSession } from "../api/session";
import type { StreamEvent } from "../api/types";
import { createStore } from "../store";
import { noFleet, reduce, type FleetEvent } from "./fleet";

export const fleet = createStore(noFleet);

/** Events that arrive this close together cause one render. */
const batchMs = 50;
/** A connection that lasted this long starts the back-off afresh. */
const steadyMs = 10_000;
/** The server says something every 30 seconds, and a frozen one never closes the socket. */
const silenceMs = 75_000;
/** A proxy that does not pass WebSockets on may never answer. */
const handshakeMs = 5000;

/** Jittered, so that a restarted server does not get every browser at once. */
const backOffMs = (failures: number) => Math.min(500 * 2 ** failures, 8000) * (0.5 + Math.random() / 2);

/** Keeps `fleet` current until the returned function is called. */
export function watchFleet(): () => void {
  const life = new AbortController();
  let socket: WebSocket | undefined;
  let queue: FleetEvent[] = [];
  let failures = 0;
  /** Whether the newest socket has brought anything. */
  let heard = false;
  let retry: number | undefined;
  let flush: number | undefined;

  function enqueue(event: FleetEvent) {
    if (queue.push(event) > 1) return;
    flush = window.setTimeout(() => {
      fleet.set(reduce(fleet.get(), queue));
      queue = [];
    }, batchMs);
  }

  function expectWithin(ms: number) {
    clearTimeout(retry);
    retry = window.setTimeout(reconnectLater, ms);
  }

  function connect() {
    let openedAt = Infinity;
    heard = false;
    expectWithin(handshakeMs);
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/v1/watch`);
    socket.onopen = () => {
      openedAt = Date.now();
      expectWithin(silenceMs);
    };
    socket.onmessage = (message: MessageEvent<string>) => {
      heard = true;
      expectWithin(silenceMs);
      enqueue(JSON.parse(message.data) as StreamEvent);
    };
    socket.onclose = () => {
      if (Date.now() - openedAt > steadyMs) failures = 0;
      reconnectLater();
    };
  }

  function disconnect() {
    clearTimeout(retry);
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  async function poll() {
    const environments = await api.list(life.signal).catch(() => undefined);
    if (!life.signal.aborted) enqueue(environments ? { type: "polled", environments } : { type: "closed" });
  }

  async function reconnect() {
    // A refused handshake does not say why, so ask first whether the sign-in still holds.
    if (!(await refreshSession()).signedIn) return;
    if (!heard) await poll();
    if (life.signal.aborted) return;
    disconnect();
    connect();
  }

  function reconnectLater() {
    if (life.signal.aborted) return;
    disconnect();
    if (heard) enqueue({ type: "closed" });
    retry = window.setTimeout(() => {
      reconnect().catch(() => {
        if (!life.signal.aborted) enqueue({ type: "closed" });
        reconnectLater();
      });
    }, backOffMs(failures++));
  }

  // After a change of network, a dead socket can look open for minutes.
  for (const change of ["online", "offline"]) {
    const startOver = () => {
      failures = 0;
      reconnectLater();
    };
    window.addEventListener(change, startOver, { signal: life.signal });
  }
  connect();

  return () => {
    life.abort();
    disconnect();
    clearTimeout(flush);
    fleet.set(noFleet);
  };
}
