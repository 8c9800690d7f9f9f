import { serverHost, webviewHost } from "./hosts.js";
import { Preview } from "./preview.js";

new Preview(typeof acquireVsCodeApi === "function" ? webviewHost(acquireVsCodeApi()) : serverHost());
