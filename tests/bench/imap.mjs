// A plain IMAP client, to show what the server alone takes.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:tls";

export class PlainImap {
  /** Logs in, and opens the INBOX. */
  static async open(lab, address) {
    const { hostname, port } = new URL(lab.imap);
    const client = new PlainImap();
    client.socket = connect({ host: hostname, port, ca: readFileSync(lab.ca_file) });
    await once(client.socket, "data");
    await client.#run(`LOGIN ${address} "${lab.password}"`);
    await client.#run("EXAMINE INBOX");
    return client;
  }

  /** Ends when what the server has sent from now on ends in that pattern. */
  #hears(pattern) {
    return new Promise((resolve, reject) => {
      let tail = "";
      const look = (piece) => {
        tail = (tail + piece.toString("latin1", Math.max(0, piece.length - 2000))).slice(-2000);
        if (/^a (NO|BAD) /m.test(tail)) reject(new Error(tail));
        else if (pattern.test(tail)) resolve(this.socket.off("data", look));
      };
      this.socket.on("data", look);
    });
  }

  #run(command, answer = /^a OK .*\r\n$/m) {
    this.socket.write(`a ${command}\r\n`);
    return this.#hears(answer);
  }

  download() {
    return this.#run("FETCH 1:* BODY.PEEK[]");
  }

  idle() {
    return this.#run("IDLE", /^\+ /m);
  }

  /** For a client that idles. */
  nextMail() {
    return this.#hears(/ EXISTS\r\n/);
  }

  close() {
    this.socket.destroy();
  }
}
