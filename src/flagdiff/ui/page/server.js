// Talks to `flagdiff ui`. The token arrives in the link, and is kept for this origin so that new tabs work.

let token = kept.get("token");

function takeToken() {
  if (place.get("token") === null) return;
  token = place.get("token");
  kept.set("token", token);
  place.set({ token: null });
}

/** GETs, or POSTs a file or a value. A failure is thrown as an Error whose message is for the reader. */
async function send(path, body, signal) {
  const request = {
    signal,
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${encodeURIComponent(token)}` },
    body: body instanceof File ? body : JSON.stringify(body),
  };
  const response = await fetch(`/api/projects${path}`, request).catch(() => {
    throw new Error("the server does not answer; is `flagdiff ui` still running?");
  });
  if (response.ok) return response;
  const { error } = await response
    .json()
    .catch(() => ({ error: "this link leads nowhere; start again from Projects" }));
  throw new Error(error);
}

const ask = async (...request) => (await send(...request)).json();
const pathOf = (...parts) => parts.map((part) => `/${encodeURIComponent(part)}`).join("");
const linkTo = (keys) => `#${new URLSearchParams(keys)}`;
