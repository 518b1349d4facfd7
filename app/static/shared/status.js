import { html } from "./html.js";

/**
 * @typedef {object} Status
 * @property {"loading" | "ready" | "unavailable"} state
 * @property {string} [message]
 * @property {number | null} [fraction]
 * @property {boolean} [can_chat]
 * @property {number} [layers] the target's
 * @property {Record<string, string>} [missing] why a drafter cannot run here
 */

/**
 * Reports the models' status until they are ready.
 * @param {import("./server.js").Server} server @param {(status: Status) => void} report
 */
export async function followStatus(server, report) {
  /** @type {Status} */
  const status = await server
    .call("status")
    .catch((error) => ({ state: "unavailable", message: error.message }));
  report(status);
  if (status.state === "ready") return;
  setTimeout(() => followStatus(server, report), status.state === "loading" ? 400 : 10_000);
}

/** @param {Status | null} status */
export const statusView = (status) =>
  status?.state === "loading" && busyView(status.message, status.fraction);

/** A bar, which only shuttles unless the share done is known. @param {number | null} [fraction] */
export const progressView = (fraction) =>
  html`<progress key=${typeof fraction} aria-label="Working" value=${fraction}></progress>`;

/** What a person is waiting for. @param {string | undefined} text @param {number | null} [fraction] */
export const busyView = (text, fraction) =>
  html`<span class="loading">${progressView(fraction)}${text}</span>`;
