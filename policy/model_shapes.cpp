// Follows the types in the vendors' own SDKs, less whatever the vendor would run, fetch or look up.
#include "policy/model_shapes.hpp"

namespace postern::policy {
namespace {

constexpr Shape kMessages[] = {
    {"body", "-",
     "!model !messages:message max_tokens system:block? stream stop_sequences temperature top_k "
     "top_p tools:tool tool_choice:choice thinking:thinking metadata:metadata service_tier speed "
     "inference_geo cache_control:cache output_config:output output_format:format "
     "context_management:context diagnostics:drop"},
    {"message", "-", "role content:block? output_config:output clear_at"},
    {"block", "text", "text citations:citation cache_control:cache"},
    {"block", "image", "!source:source cache_control:cache"},
    {"block", "document", "!source:source title context citations:switch cache_control:cache"},
    {"block", "search_result", "source title content:block citations:switch cache_control:cache"},
    {"block", "thinking", "thinking signature"},
    {"block", "redacted_thinking", "data"},
    {"block", "tool_use", "id name input:* caller:caller toolset_name cache_control:cache"},
    {"block", "tool_result",
     "tool_use_id content:block? is_error status toolset_name cache_control:cache"},
    {"block", "tool_reference", "tool_name cache_control:cache"},
    {"block", "tool_addition tool_removal", "tool:change cache_control:cache"},
    {"block", "compaction",
     "content encrypted_content signature tool_changes:block cache_control:cache"},
    {"change", "tool_reference", "name"},
    {"change", "tool_definition", "definition:tool"},
    {"source", "base64 text", "media_type data"},
    {"source", "content", "content:block?"},
    {"citation", "char_location page_location content_block_location search_result_location",
     "cited_text document_index document_title start_char_index end_char_index start_page_number "
     "end_page_number start_block_index end_block_index search_result_index source title "
     "file_id:drop"},
    {"switch", "-", "enabled"},
    {"caller", "direct", ""},
    {"cache", "ephemeral", "ttl scope"},
    {"tool", "- custom",
     "name description !input_schema:* input_examples:* strict defer_loading "
     "eager_input_streaming allowed_callers=direct cache_control:cache"},
    // The client runs these too. The vendor only knows their schemas.
    {"tool", "bash_######## text_editor_######## memory_######## computer_########",
     "name max_characters display_width_px display_height_px display_number enable_zoom "
     "input_examples:* strict defer_loading allowed_callers=direct cache_control:cache"},
    {"choice", "auto any tool none", "name disable_parallel_tool_use"},
    {"thinking", "enabled disabled adaptive", "budget_tokens display block_binding:*"},
    {"metadata", "-", "user_id"},
    {"output", "-", "effort format:format task_budget:amount"},
    {"format", "json_schema", "schema:*"},
    {"context", "-", "edits:edit"},
    {"edit", "clear_tool_uses_######## clear_thinking_######## compact_########",
     "trigger:amount keep:amount? clear_at_least:amount clear_tool_inputs exclude_tools "
     "instructions pause_after_compaction"},
    {"amount", "tokens input_tokens tool_uses thinking_turns all", "value total remaining"},
};

constexpr Shape kChat[] = {
    {"body", "-",
     "!model !messages:message max_tokens max_completion_tokens stream stream_options:streaming "
     "temperature top_p n stop seed frequency_penalty presence_penalty logit_bias:* logprobs "
     "top_logprobs tools:tool tool_choice:choice? parallel_tool_calls functions:function "
     "function_call:function? response_format:format reasoning_effort verbosity modalities "
     "prediction:prediction service_tier store=false user safety_identifier prompt_cache_key "
     "prompt_cache_retention:drop prompt_cache_options:drop metadata:drop "
     // Those of local servers, such as llama.cpp.
     "top_k min_p repeat_penalty repetition_penalty cache_prompt chat_template_kwargs:template"},
    {"message", "-",
     "role name content:part? refusal tool_calls:call tool_call_id function_call:function "
     "reasoning reasoning_content reasoning_details:thought extra_content:extra annotations:drop "
     "parsed:drop"},
    // A model's reasoning, which OpenRouter and Gemini want back with the results of its calls.
    {"thought", "reasoning.text reasoning.summary reasoning.encrypted",
     "id index format text signature summary data"},
    {"extra", "-", "google:signature vertex:signature"},
    {"signature", "-", "thought thought_signature"},
    {"template", "-", "enable_thinking"},
    {"part", "text", "text cache_control:cache prompt_cache_breakpoint:drop"},
    {"part", "refusal", "refusal"},
    {"part", "image_url", "image_url:image"},
    {"part", "input_audio", "input_audio:audio"},
    {"part", "file", "file:file"},
    {"cache", "ephemeral", "ttl"},
    {"image", "-", "url:inline detail"},
    {"audio", "-", "data:bytes format"},
    {"file", "-", "file_data:bytes filename"},
    {"call", "- function", "id index function:function extra_content:extra"},
    {"call", "custom", "id index custom:custom"},
    {"tool", "function", "function:function"},
    {"tool", "custom", "custom:custom"},
    {"function", "-", "name description parameters:* strict arguments parsed_arguments:drop"},
    {"custom", "-", "name description format:* input"},
    {"choice", "function custom", "function:function custom:custom"},
    {"choice", "allowed_tools", "allowed_tools:allowed"},
    {"allowed", "-", "mode tools:tool"},
    {"format", "text json_object json_schema", "json_schema:schema"},
    {"schema", "-", "name description schema:* strict"},
    {"prediction", "content", "content:part?"},
    {"streaming", "-", "include_usage include_obfuscation"},
};

// An item that has an id must bring its content too, or it would name a stored one.
constexpr Shape kResponses[] = {
    {"body", "-",
     "!model input:item? instructions max_output_tokens stream stream_options:streaming "
     "temperature top_p top_logprobs tools:tool tool_choice:choice? parallel_tool_calls "
     "reasoning:reasoning text:text truncation context_management:context service_tier "
     "include=reasoning.encrypted_content|message.output_text.logprobs store=false "
     "background=false user safety_identifier prompt_cache_key prompt_cache_retention:drop "
     "prompt_cache_options:drop metadata:drop client_metadata:drop"},
    {"item", "- message", "id !role !content:part? status phase"},
    {"item", "function_call",
     "id call_id name namespace !arguments async status caller:caller parsed_arguments:drop"},
    {"item", "custom_tool_call", "id call_id name namespace !input async status caller:caller"},
    {"item", "agent_message", "id author recipient !content:part agent:agent"},
    {"agent", "-", "agent_name"},
    {"part", "encrypted_content", "encrypted_content"},
    {"item", "function_call_output custom_tool_call_output",
     "id call_id name namespace !output:part? status caller:caller"},
    {"item", "reasoning", "id summary:part content:part encrypted_content status"},
    {"item", "compaction", "id !encrypted_content"},
    {"item", "compaction_trigger", ""},
    {"item", "additional_tools", "id role !tools:tool"},
    {"item", "tool_search_call", "id call_id !arguments:* execution=client status"},
    {"item", "tool_search_output", "id call_id !tools:tool execution=client status"},
    {"item", "local_shell_call", "id call_id !action:* status"},
    {"item", "apply_patch_call", "id call_id !operation:* status caller:caller"},
    {"item", "local_shell_call_output apply_patch_call_output",
     "id call_id output status caller:caller"},
    {"part", "input_text summary_text reasoning_text text", "text prompt_cache_breakpoint:drop"},
    {"part", "output_text", "text annotations:empty logprobs:drop parsed:drop"},
    {"part", "refusal", "refusal"},
    {"part", "input_image", "image_url:inline detail"},
    {"part", "input_file", "file_data:bytes filename detail"},
    {"caller", "direct", ""},
    {"tool", "function",
     "name description parameters:* output_schema:* strict async defer_loading "
     "allowed_callers=direct"},
    {"tool", "custom", "name description format:* async defer_loading allowed_callers=direct"},
    {"tool", "namespace", "name description tools:tool"},
    {"tool", "tool_search", "!execution=client description parameters:*"},
    {"tool", "local_shell apply_patch", "allowed_callers=direct"},
    {"choice", "function custom apply_patch", "name"},
    {"choice", "allowed_tools", "mode tools:tool"},
    {"reasoning", "-", "effort summary generate_summary context mode"},
    {"text", "-", "format:format verbosity"},
    {"format", "text json_object json_schema", "name description schema:* strict"},
    {"context", "compaction", "compact_threshold"},
    {"streaming", "-", "include_obfuscation"},
};

}  // namespace

std::span<const Shape> shapes_of(ModelApi api) {
  if (api == ModelApi::messages) return kMessages;
  if (api == ModelApi::chat) return kChat;
  return kResponses;
}

}  // namespace postern::policy
