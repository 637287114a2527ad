id: eval
cwe: 95
severity: medium
reason: Whoever controls the text runs code with the program's rights.
fix: Parse the text as data, with JSON.parse or ast.literal_eval, or look the action up in a table.
---
id: eval
language: python
message: "{call} runs text that is not constant."
confidence: medium
calls: [eval, exec, builtins.eval, builtins.exec]
unless_constant: true
examples:
  flagged: ["def f(text):\n    return eval(text)", "exec(f'x = {value}')"]
  clean: ["eval('1 + 1')", "SUM = '1 + ' + '1'\neval(SUM)", "model.eval(batch)", "ast.literal_eval(text)"]
---
id: eval
language: javascript
message: "{call} runs text that is not constant."
confidence: medium
calls: [eval, window.eval, globalThis.eval, vm.runIn*, vm.Script]
unless_constant: true
examples:
  flagged: ["eval('(' + text + ')')", "const vm = require('vm')\nvm.runInNewContext(text)"]
  clean: ["eval('1 + 1')", "eval(`1 + 1`)", "redis.eval(script, 0)"]
---
id: eval
language: javascript
message: "{call} compiles text that is not constant."
confidence: medium
calls: [Function]
rule: { has: { field: arguments, has: { not: { any: [{ kind: string }, { kind: comment }, { regex: '^([(),]|`[^$]*`)$' }] } } } }
examples:
  flagged: ["new Function('a', body)"]
  clean: ["new Function('a', 'return a')", "Function(`return this`)()"]
---
id: eval
language: java
message: "{call} runs a script that is not constant."
confidence: medium
calls: ["*.getEngineByName().eval", "*.getEngineByExtension().eval", groovy.lang.GroovyShell().evaluate]
unless_constant: true
examples:
  flagged: ['class A { void f(String s) { ScriptEngine e = new ScriptEngineManager().getEngineByName("js"); e.eval(s); } }']
  clean: ['class A { void f() { new ScriptEngineManager().getEngineByName("js").eval("1 + 1"); } }']
---
id: shell-command
cwe: 78
severity: medium
reason: A shell reads `;`, `|` and `$(…)` in any part of the command as more commands.
fix: Pass the program and its arguments as a list, with no shell.
---
id: shell-command
language: python
message: "{call} gives a shell a command that is not constant."
confidence: medium
calls: [subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen]
unless_constant: true
rule: { has: { field: arguments, has: { kind: keyword_argument, regex: '^shell *= *True$' } } }
examples:
  flagged:
    - "import subprocess\nsubprocess.run(f'ls {folder}', shell=True)"
    - "from subprocess import Popen\ndef f(command='ls'):\n    Popen(command, shell=True)"
  clean:
    - "import subprocess\nsubprocess.run('ls | wc', shell=True)"
    - "import subprocess\nsubprocess.run(['ls', folder])"
---
id: shell-command
language: python
message: "{call} gives a shell a command that is not constant."
confidence: medium
calls: [os.system, os.popen, subprocess.getoutput, subprocess.getstatusoutput, asyncio.create_subprocess_shell]
unless_constant: true
examples:
  flagged: ["import os\nos.system('ping ' + host)"]
  clean: ["import os\nos.system('cls' if is_windows else 'clear')", "import platform\nplatform.system()"]
---
id: shell-command
language: javascript
message: "{call} gives a shell a command that is not constant."
confidence: medium
calls: [child_process.exec, child_process.execSync]
unless_constant: true
examples:
  flagged: ["const { exec } = require('child_process')\nexec(`ping ${host}`)"]
  clean: ["import { execSync } from 'child_process'\nexecSync('git status')", "pattern.exec(text)"]
---
id: shell-command
language: javascript
message: "{call} gives a shell arguments that are not constant."
confidence: medium
calls: [child_process.spawn*, child_process.execFile*]
rule:
  has:
    field: arguments
    all:
      - has: { kind: object, has: { regex: '^shell *: *true$' } }
      - has: { any: [{ kind: identifier }, { not: { kind: object }, has: { kind: identifier, stopBy: end } }] }
examples:
  flagged: ["import { spawn } from 'child_process'\nspawn('ping', [host], { shell: true })"]
  clean:
    - "import { spawn } from 'child_process'\nspawn('ping', [host])"
    - "import { spawn } from 'child_process'\nspawn('npm', ['test'], { shell: true, cwd })"
---
id: unsafe-load
cwe: 502
severity: medium
reason: Pickle, and YAML's full loader, build any object that the data names, so loading is running.
fix: Use JSON or yaml.safe_load, or check a signature before loading.
---
id: unsafe-load
language: python
message: "{call} can run code that is in the data."
confidence: medium
calls: [pickle.load*, pickle.Unpickler, cPickle.load*, _pickle.load*, dill.load*, marshal.load*, jsonpickle.decode, yaml.unsafe_load*]
unless_constant: true
examples:
  flagged: ["import pickle\npickle.loads(data)", "from pickle import load\nload(file)"]
  clean: ["import pickle\npickle.loads(b'N.')", "import pickle\npickle.dumps(data)", "import json\njson.loads(data)"]
---
id: unsafe-load
language: python
message: "{call} is not given a safe loader."
confidence: medium
calls: [yaml.load, yaml.load_all]
unless_constant: true
rule: { not: { has: { field: arguments, regex: '(Safe|Base)Loader' } } }
examples:
  flagged: ["import yaml\nyaml.load(text)", "import yaml\nyaml.load(text, Loader=yaml.Loader)"]
  clean:
    - "import yaml\nyaml.load(text, Loader=yaml.CSafeLoader)"
    - "from ruamel.yaml import YAML\nyaml = YAML()\nyaml.load(text)"
