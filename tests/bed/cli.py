"""Runs the real binary with nothing ambient: every endpoint is on loopback and every key is a dummy."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
GUARDRAILS = EXAMPLES / "guardrails"
BINARY = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug" / "tightship"
CALLER = "arn:aws:iam::111122223333:role/installer"
# The installer takes a role's credentials only in Manual mode.
USER = "arn:aws:iam::111122223333:user/installer"


def environment(home, endpoint="http://127.0.0.1:9"):
    return {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AZURE_AUTHORITY_HOST": "https://127.0.0.1:9",
        "AZURE_RESOURCE_MANAGER_ENDPOINT": "https://127.0.0.1:9",
        **{f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api}": endpoint for api in ("IAM", "CLOUDRESOURCEMANAGER", "ORGPOLICY", "COMPUTE")},
    }


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """Everything printed, with line breaks and indentation folded."""
        return " ".join((self.out + self.err).split())

    def findings(self, rule):
        return [finding for finding in self.json["findings"] if finding["rule"] == rule]

    @property
    def actions(self):
        return [step["action"] for step in self.json["steps"]]


def brief(out):
    """Of a JSON report, only its errors."""
    try:
        return "\n".join(f"{each['message']} {each['notes']}" for each in json.loads(out)["findings"] if each["severity"] == "error") or out
    except (ValueError, KeyError, TypeError):
        return out


class Cli:
    def __init__(self, folder):
        self.folder, self.env, self.process = folder, environment(folder), None

    def __call__(self, *args, code=0, stdin=""):
        """Runs a command, which must end with `code` unless that is None."""
        command = [BINARY, *map(str, args)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, **pipes) as self.process:
            try:
                out, err = self.process.communicate(stdin, timeout=180)
            except subprocess.TimeoutExpired as late:
                raise AssertionError(f"no end to {args}:\n{late.stderr}") from None
            finally:
                self.process.kill()
        result = Result(self.process.returncode, out, err)
        assert code is None or result.code == code, f"exit {result.code}\n{brief(out)}\n{err}"
        return result

    def start(self, *args):
        """Starts a command beside the test, with its two outputs as one."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([BINARY, *map(str, args)], env=self.env, cwd=self.folder, text=True, **pipes)

    def json(self, *args, **options):
        return self(*args, "--format", "json", **options)

    def file(self, name, content):
        """Writes a file for the command to read; anything but text or bytes as JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else (content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    def variant(self, example, *replacements):
        """A copy of an example with each old text replaced by the new one after it."""
        text = Path(example).read_text()
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        return self.file(Path(example).name, text)
