-- The subcommands of :Starpath, which the code lenses use too.

local report = require('starpath.report')
local server = require('starpath.server')

---@type table<string, fun(target: starpath.Target, arguments: string[])>
local M = {}

--- A test or fixture file stands for its graph.
---@param target starpath.Target
---@param action fun(path: string)
local function with_graph(target, action)
  server.request('scenarios', { textDocument = target.textDocument }, function(result)
    action(vim.uri_to_fname(result.graph))
  end)
end

function M.simulate(target)
  report.show('trace', target)
end

function M.compile(target)
  report.show('compile', target)
end

function M.scenario(target)
  ---@param scenario string|vim.NIL|nil
  local function choose(scenario)
    if scenario then
      server.request('chooseScenario', { textDocument = target.textDocument, scenario = scenario }, function() end)
    end
  end
  if target.scenario then
    return choose(target.scenario)
  end
  server.request('scenarios', target, function(result)
    local items = vim.list_extend(result.scenarios, { { name = vim.NIL } })
    local function format_item(item)
      return item.name == vim.NIL and 'No scenario' or item.name
    end
    vim.ui.select(items, { prompt = 'Preview which scenario?', format_item = format_item }, function(item)
      choose(item and item.name)
    end)
  end)
end

function M.test(target)
  server.request('test', target, function(outcome)
    local items, passed = {}, 0
    for _, result in ipairs(outcome.results) do
      passed = passed + (result.passed and 1 or 0)
      for _, failure in ipairs(result.failures) do
        local filename, line = vim.uri_to_fname(failure.location.uri), failure.location.range.start.line
        local text = result.name .. ': ' .. failure.message
        table.insert(items, { filename = filename, lnum = line + 1, type = 'E', text = text })
      end
    end
    vim.fn.setqflist({}, ' ', { title = 'starpath test', items = items })
    vim.cmd.cwindow()
    local level = passed == #outcome.results and vim.log.levels.INFO or vim.log.levels.WARN
    vim.notify(('starpath: %d of %d passed'):format(passed, #outcome.results), level)
  end)
end

function M.run(target, arguments)
  vim.cmd.update()
  with_graph(target, function(graph)
    vim.cmd('botright new')
    vim.fn.jobstart(vim.list_extend({ server.program(), 'run', graph }, arguments), { term = true })
    vim.cmd.startinsert()
  end)
end

function M.preview(target)
  with_graph(target, require('starpath.preview').open)
end

return M
