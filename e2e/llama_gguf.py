"""Turns a BERT or Llama model from the hub into the GGUF file that llama.cpp reads, without PyTorch."""

import json
import struct

import gguf
import numpy

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_ARCHITECTURES = {"bert": gguf.MODEL_ARCH.BERT, "llama": gguf.MODEL_ARCH.LLAMA}
# llama.cpp adds these to other tensors as they are, so they keep full precision.
_KEPT_WIDE = ("position_embd.weight", "token_types.weight")


def convert(folder, target):
    config, tokenizer, settings = (json.loads((folder / name).read_bytes()) for name in FILES[:3])
    kind = config["model_type"]
    writer = gguf.GGUFWriter(target, kind)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    describe = _describe_bert if kind == "bert" else _describe_llama
    describe(writer, config, tokenizer, settings)
    names = gguf.get_tensor_name_map(_ARCHITECTURES[kind], config["num_hidden_layers"])
    for theirs, tensor in _tensors(folder / FILES[3]):
        name = names.get_name(theirs, try_suffixes=(".weight", ".bias"))
        if kind == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
            tensor = _interleaved(tensor, config["hidden_size"] // config["num_attention_heads"])
        is_wide = tensor.ndim == 1 or name in _KEPT_WIDE
        writer.add_tensor(name, tensor.astype("f4" if is_wide else "f2"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_bert(writer, config, tokenizer, settings):
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    # BERT marks the pieces that continue a word, and llama.cpp those that start one.
    _add_tokens(writer, tokenizer, lambda token: token[2:] if token.startswith("##") else f"▁{token}")
    ids = tokenizer["model"]["vocab"]
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    writer.add_pad_token_id(ids["[PAD]"])


def _describe_llama(writer, config, tokenizer, settings):
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    _add_tokens(writer, tokenizer, str)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def _add_tokens(writer, tokenizer, spell):
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_token_list([token if token in special else spell(token) for token in tokens])
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])


def _interleaved(tensor, head_size):
    """Rotary positions pair a head's two halves on the hub, and neighbouring rows in llama.cpp."""
    return tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _tensors(path):
    """Read by hand, since NumPy has no bfloat16. That is the upper half of a float32."""
    with path.open("rb") as file:
        (size,) = struct.unpack("<Q", file.read(8))
        for name, layout in json.loads(file.read(size)).items():
            if name.startswith(("__metadata__", "pooler.", "embeddings.position_ids")):
                continue
            start, end = layout["data_offsets"]
            file.seek(8 + size + start)
            values = numpy.frombuffer(file.read(end - start), {"F32": "<f4", "BF16": "<u2"}[layout["dtype"]])
            if layout["dtype"] == "BF16":
                values = (values.astype("u4") << 16).view("f4")
            yield name, values.reshape(layout["shape"])
