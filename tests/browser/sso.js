// Single sign-on through a real provider, in Chromium.
// Usage: CHROMIUM=/path/to/chromium node sso.js FOLDER_FOR_SCREENSHOTS

import assert from "node:assert/strict";

import { finish, invited, look, managing, sites, visitor } from "./browser.js";
import { CLIENT, issuer, meddling, provide } from "./provider.js";
import { createBank, run, serve } from "./study.js";

createBank();
run("user", "add", "ada", "--role", "auditor");
run("user", "add", "rae", "--role", "researcher", "--no-agreement");
const url = await serve({ AGENTBANK_OIDC_ISSUER: issuer, AGENTBANK_OIDC_CLIENT_ID: CLIENT.id, AGENTBANK_OIDC_CLIENT_SECRET: CLIENT.secret });
provide(url);
sites.push(url, issuer);

/** In a new browser. Returns the page once the bank has let them in or refused them. */
async function signOn(user, { request, token, midway } = {}) {
  Object.assign(meddling, { request, token });
  const page = await visitor();
  await page.goto(url);
  await page.link("Use your institution's sign-on");
  await page.type("User", user);
  await midway?.(page);
  await page.button("Go");
  await page.sees(/Sign out|You are not signed in/);
  return page;
}

/** Every case is tried, so that one run names each check that has stopped working. */
const admitted = [];
async function refused(what, words, user, changes) {
  const page = await signOn(user, changes);
  const isTold = (await page.locator("main").innerText()).includes(words);
  if (what === "no link") await look(page, "sso-refused");
  if (!isTold || (await page.goto(`${url}/log`)).status() !== 401) admitted.push(what);
  await page.context().close();
}

const account = (page) => page.locator("header .account strong").innerText();
const isSignedOut = async (page) => (await page.reload()).status() === 401;

function asAnother(token) {
  const [head, claims, signature] = token.split(".");
  const forged = { ...JSON.parse(Buffer.from(claims, "base64url")), sub: "u-ada" };
  return [head, Buffer.from(JSON.stringify(forged)).toString("base64url"), signature].join(".");
}

const stranger = await visitor();
await stranger.goto(url);
await look(stranger, "sso-sign-in");
await refused("no link", "No steward has linked", "u-ada");

const steward = await invited(run("invite", "steward", "--url", url));
let row = await managing(steward, "ada");
await row.getByLabel("Their e-mail address").fill("ada@example.edu");
await steward.submit("Link to single sign-on", row);
await steward.sees("if first used by");
await refused("an unverified address", "no verified address", "u-claimant");
assert.deepEqual(admitted, []);
const ada = await signOn("u-ada");
assert.equal(await account(ada), "ada");
await refused("the address under another subject", "No steward has linked", "u-successor");

const changing = (name) => ({ request: (query) => query.set(name, "x".repeat(43)) });
await refused("another state", "not begun in this browser", "u-ada", changing("state"));
await refused("another nonce", "ID token failed", "u-ada", changing("nonce"));
await refused("another PKCE challenge", "did not accept the code", "u-ada", changing("code_challenge"));
await refused("a forged token", "ID token failed", "u-rae", { token: asAnother });
await refused("another browser", "not begun in this browser", "u-ada", { midway: (page) => page.context().clearCookies({ name: /agentbank/ }) });
await refused("a cancelled sign-in", "cancelled", "");
assert.deepEqual(admitted, []);

run("sso", "link", "rae", "--subject", "u-rae", "--issuer", issuer);
const rae = await signOn("u-rae");
assert.equal(await account(rae), "rae");
await rae.submit("I accept");
await ada.link("Log");
for (const words of ["link a single sign-on identity", "It is the subject u-ada", "Someone using single sign-on"]) await ada.sees(words);
await look(ada, "sso-log");

row = await managing(steward, "ada");
await look(steward, "sso-accounts");
await steward.submit("Unlink single sign-on", row);
assert.ok(await isSignedOut(ada));
assert.ok(!(await isSignedOut(rae)));
run("token", "revoke", "rae");
assert.ok(await isSignedOut(rae));
await refused("an unlinked identity", "No steward has linked", "u-ada");
await refused("a revoked account", "No steward has linked", "u-rae");
assert.deepEqual(admitted, []);
run("audit", "verify");
await finish();
